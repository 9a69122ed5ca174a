"""The files on disk: finding, reading, caching and fixing them, and the choices about them."""
