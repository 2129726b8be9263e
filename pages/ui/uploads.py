"""Lets go of what Streamlit would keep of every upload until the session ends. It has no public way to do so."""

from dataclasses import replace

from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile


def taken(file: UploadedFile) -> bytes:
    """The bytes of a file, which leaves its uploader."""
    context = get_script_run_ctx()
    if context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
        context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)
    return file.getvalue()


def forget_callbacks() -> None:
    """A callback holds on to its table long after its widget has gone. Widgets still in use bring theirs again."""
    if context := get_script_run_ctx():
        widgets = context.session_state._state._new_widget_state.widget_metadata
        for key, widget in widgets.items():
            widgets[key] = replace(widget, callback=None, callbacks=None, callback_args=None, callback_kwargs=None)
