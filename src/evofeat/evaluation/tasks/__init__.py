"""What depends on the kind of outcome. `base` has the contract, and each task a package."""
