"""The populations behind the published coverage."""

COVERAGE = {}
COMPARISONS = {}
