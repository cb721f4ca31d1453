"""Between a camera's pixels and metres on the floor."""
