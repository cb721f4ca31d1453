"""The wall's picture, in OpenGL."""
