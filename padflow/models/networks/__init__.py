"""Everything that imports torch. Import these modules inside the function that needs them."""
