"""PostgreSQL, wherever it runs: a database for each world, and the server's own count of its use."""
