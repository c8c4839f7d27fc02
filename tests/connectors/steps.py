"""Steps that the tests of many actions share."""

from solvent.owner import commands


def write(lab, folder, files):
    for name, content in files.items():
        path = lab.venture.folder.workspace / folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def approved(lab, action, /, **args):
    asked = lab.act(action, **args)
    assert asked.state == "waiting", asked.text
    return commands.approve(lab.venture, asked.id)
