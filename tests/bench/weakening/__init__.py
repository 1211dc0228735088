"""Weakens a library's guards, and tells which inputs then crash.

All of it but enclosure.py reads or runs the library's code, and so runs inside the enclosure.
"""
