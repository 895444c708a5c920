"""Methods that separate materials and ignore shading and highlights, in linear light (survey §7)."""
