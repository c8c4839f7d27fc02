"""`[doppler]`."""

from solvent.core.settings.base import SecretName, Table, Url


class DopplerSettings(Table):
    KEY = "doppler"

    token: SecretName = "DOPPLER_TOKEN"
    """The name of the secret, in `.env` or the environment, that holds a service token."""
    base_url: Url = "https://api.doppler.com"
    """The API's address."""
