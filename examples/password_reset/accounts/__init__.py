"""A small site with accounts: sign up, log in, and reset a forgotten password."""
