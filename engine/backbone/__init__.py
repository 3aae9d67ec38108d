"""From pixels to descriptors: the pretrained network, and the runtimes that run it."""
