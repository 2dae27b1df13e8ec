"""Pure functions from plain records to text, HTML, TeX, SVG and plots."""
