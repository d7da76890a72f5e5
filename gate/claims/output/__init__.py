"""Their results as text, JSON, Markdown and JUnit XML."""
