"""Sweeps on ``dask.distributed``.

client.register_plugin(lapilli.dask.DevicePlugin())
w, v = lapilli.dask.map_stack(lapilli.eigh, hamiltonians)
"""

try:
    from ._plugin import DevicePlugin
    from ._stacks import map_stack
except ImportError as error:
    raise ImportError(f"lapilli.dask needs Dask (pip install 'lapilli[dask]'): {error}") from error

__all__ = ["DevicePlugin", "map_stack"]
