"""The workbench and its parts. Only `workbench` knows of Jupyter."""
