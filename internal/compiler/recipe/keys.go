package recipe

import "slices"

// TopKeys lists the keys at the top of a recipe.
func TopKeys() []string { return slices.Clone(topKeys.Known) }
