"""Keeping what strangers do within their share of the installation's API budget.

What a member does is attended to at once. Anyone else knocks, which costs no call, and is let in
as the allowances permit.
"""
