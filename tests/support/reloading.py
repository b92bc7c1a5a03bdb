from tests.support.waiting import wait_for

RENAME = "rules: {rewrites: [{name: shop.mart.a, to_name: shop.mart.wrong}]}"


class SettingsFile:
    """The file of a bridge in this process. It starts as the settings that the bridge was given."""

    def __init__(self, folder, monkeypatch, bridge):
        self._path, self._bridge, settings = folder / "bridge.yaml", bridge, bridge.settings
        self._fixed = [
            "project: shop",
            "location: us",
            f"emulator_host: '{settings.emulator_host}'",
            "min_free_disk_mb: 0",
        ]
        self.write()
        monkeypatch.setenv("BRIDGE_CONFIG", str(self._path))

    def write(self, *lines):
        self._path.write_text("\n".join([*self._fixed, *lines]))

    def reload(self, *lines):
        self.write(*lines)
        answer = self._bridge.post("config/reload")
        wait_for(lambda: self._bridge.get("status")["config"]["in_force"] == answer["digest"], "the new settings")
        return answer
