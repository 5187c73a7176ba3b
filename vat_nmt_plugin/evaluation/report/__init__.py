"""One self-contained page, and the same tables as Markdown and LaTeX."""
