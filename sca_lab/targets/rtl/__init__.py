"""Hardware targets: their manifests, synthesis, drivers and cost."""
