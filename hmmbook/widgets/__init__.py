"""ipywidgets controls. They hold state only: no mathematics and no drawing."""
