"""Reproduces the tables of Kopparti (2020), "Abstract Rule Based Pattern Learning with Neural Networks"."""
