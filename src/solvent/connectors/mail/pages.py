"""Mail in the control room."""

from solvent.connectors.mail import person_forms
from solvent.connectors.mail.owner_commands import TRAY
from solvent.gate.features import Feature
from solvent.incoming import held_pages

FEATURE = Feature(*person_forms.PARTS, *held_pages.parts(TRAY))
