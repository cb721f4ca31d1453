"""The papers' models of typical and atypical walks."""
