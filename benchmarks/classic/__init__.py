"""The published methods: their papers' tables, and their speed."""
