"""Certified answers about the roots of any polynomial."""
