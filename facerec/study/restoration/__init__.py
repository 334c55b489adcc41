"""Restoration studies: occlude aligned faces, restore them, and measure the error (Leow et al., WACV 2016)."""
