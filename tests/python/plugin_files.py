"""Source plugins for tests of names, which never compile them."""


def write_plugin(folder, *kernels, version="1.0.0", more=""):
    """It is named after its folder."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "k.cu").write_text("".join(f"__global__ void {name}() {{}}\n" for name in kernels))
    tables = [f"kernels.{name} = {{ source = 'k.cu', params = [], grid = 1 }}" for name in kernels]
    lines = [f"plugin.name = '{folder.name}'", f"plugin.version = '{version}'", more, *tables]
    (folder / "plugin.toml").write_text("\n".join(lines))
    return folder
