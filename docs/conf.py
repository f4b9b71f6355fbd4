"""Sphinx's settings. The guides are notebooks, which run when the manual is built."""

import os
import secrets
import tempfile
from pathlib import Path

import jupyter_client

import robust_accessor

project = "robust-accessor"
release = robust_accessor.__version__
copyright = "2027, the robust-accessor developers"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
exclude_patterns = ["_build", "jupyter_execute"]
html_theme = "furo"
html_title = project
html_static_path = ["_static"]
html_css_files = ["outputs.css"]
myst_heading_anchors = 3
default_role = "literal"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
add_module_names = False
toc_object_entries_show_parents = "hide"

nb_execution_mode = "force"
nb_execution_raise_on_error = True
nb_execution_show_tb = True
nb_execution_in_temp = True
nb_execution_timeout = 600  # seconds for one cell, which may have to compile
nb_merge_streams = True
os.environ["PYTHONSTARTUP"] = str(Path(__file__).with_name("page_setup.py"))


class LocalKernelManager(jupyter_client.AsyncKernelManager):
    """Uses Unix sockets. A TCP port may be taken before the kernel binds it, and the build then hangs."""

    def __init__(self, **options: object) -> None:
        sockets = Path(tempfile.gettempdir(), f"kernel-{secrets.token_hex(8)}")
        super().__init__(transport="ipc", ip=str(sockets), **options)


if os.name == "posix":
    jupyter_client.AsyncKernelManager = LocalKernelManager  # myst-nb has no setting for it
