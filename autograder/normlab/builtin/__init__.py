"""The built-in kit's folders are installed here. Another kit may import from its checks."""
