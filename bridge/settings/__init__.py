"""Settings: the environment first, then the YAML file that BRIDGE_CONFIG names."""

from bridge.settings.loading import load_settings
from bridge.settings.model import BindAddress, Mode, Settings, SettingsError

__all__ = ["BindAddress", "Mode", "Settings", "SettingsError", "load_settings"]
