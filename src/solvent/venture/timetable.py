"""TRANSITION."""


def __getattr__(name: str):  # TRANSITION
    from importlib import import_module

    for module in () if name.startswith("__") else ("solvent.owner.timetable",):
        if name in vars(found := import_module(module)):
            return vars(found)[name]
    raise AttributeError(name)
