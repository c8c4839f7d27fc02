"""The sandbox in which an agent works, in a shift or a job."""

from collections.abc import Callable, Sequence

from solvent.core.settings.sandbox import SandboxSettings
from solvent.gate.action import Caller
from solvent.gate.features import Mounts, SandboxProxy
from solvent.models.gateway import Gateway
from solvent.sandbox.box import Sandbox, WayOut
from solvent.sandbox.bubblewrap import Mount
from solvent.store.venture import Venture


def sandbox_for(
    venture: Venture,
    caller: Caller,
    limits: SandboxSettings,
    stopped: Callable[[], bool],
    program: str = "",
    *,
    harness: WayOut | None = None,
    mounts: Sequence[Mount] = (),
) -> Sandbox:
    """`program` is the job that its model calls are booked to."""
    folder, agent = venture.folder, caller.agent
    folder.home(agent).mkdir(parents=True, exist_ok=True)
    return Sandbox(
        workspace=folder.workspace,
        home=folder.home(agent),
        registry=folder.sandboxes,
        settings=limits,
        stopped=stopped,
        mounts=[*(mount for hook in venture.parts(Mounts) for mount in hook.run(venture, agent)), *mounts],
        env={"TZ": venture.settings.venture.timezone},
        proxy=next((hook.run(venture, caller) for hook in venture.parts(SandboxProxy)), None),
        gateway=Gateway(venture, caller, program),
        harness=harness,
    )
