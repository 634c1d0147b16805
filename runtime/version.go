package cclgenrt

// Generated code refers to the constant of the level that it needs, so with an older runtime the
// compiler's error names the remedy. A release that changes the runtime adds a level. None is
// removed, so older generated code still builds.
const (
	RuntimeIsTooOld_GoGetLatestCclgenOrRunGoGenerate_Level1 = true
	RuntimeIsTooOld_GoGetLatestCclgenOrRunGoGenerate_Level2 = true
	RuntimeIsTooOld_GoGetLatestCclgenOrRunGoGenerate_Level3 = true
	RuntimeIsTooOld_GoGetLatestCclgenOrRunGoGenerate_Level4 = true
)
