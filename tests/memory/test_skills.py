import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solvent.memory import skills


@pytest.mark.parametrize(
    "text",
    [
        "---\nname: a\ndescription: Use when: the #1 shop sells.\n---\nBody",
        "---\nname:\xa0a\ndescription:\xa0Use\xa0when: the #1 shop sells.\n---\n",
        "\ufeff\r\n--- \r\ndescription: 'Use when: the #1 shop sells.'\r\nname: a\r\n---",
        "---\ndescription: >\n  Use when: the\n  #1 shop sells.\nallowed-tools: mail.send\n---\n",
        "---\ndescription: Use when: the #1 shop sells.\nargument-hint: [who] [--late]\n---\n",
        '---\nauthor: @me\ndescription: "Use when: the #1 shop sells." # why\nglobs: *.md\n---\n',
        "---\ndescription: |\n\tUse when: the #1\n\tshop sells.\n# Note\nname: a: b\n---\n",
        "---\nDescription:Use when: the #1\nshop sells.\ntags: [a\n---\n",
        "---\ndescription: Use when: the\n  #1 shop sells.\n---\n",
        '---\ndescription:\n  "Use when: the #1 shop sells."\nmetadata:\n  {\n    "a": {"b": [1,],},\n  }\n---\n',
    ],
)
def test_front_matter_is_read_as_people_write_it(text):
    assert skills.parse("skills/a/SKILL.md", text.encode()).description == "Use when: the #1 shop sells."


@pytest.mark.parametrize(
    "text",
    [
        "No front matter",
        *(f"---\n{front}---\n" for front in ("", "name: [a\n", "- a\n", 'a: "\\Uffffffff"\n', 'a: "\\U00110000"\n')),
    ],
)
def test_a_broken_skill_is_reported_and_hides_no_other(workspace, put, text):
    put("skills/bad/SKILL.md", text)
    put("skills/good/SKILL.md", "---\ndescription: Sells.\n---\n")
    bad, good = skills.listing(skills.find(workspace), 500).splitlines()
    assert bad.startswith("- bad: cannot be used: it")
    assert good == "- good: Sells."


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.text(), max_size=30), st.integers(50, 600))
def test_the_listing_keeps_to_its_size_whatever_is_written(fronts, size):
    found = [skills.parse("skills/a/SKILL.md", f"---\ndescription: {text}\n---\n".encode()) for text in fronts]
    assert all(skill.description or skill.problem for skill in found)
    assert len(skills.listing(found, size).encode()) <= size
