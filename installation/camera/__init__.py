"""Where pictures come from: cameras, footage and the simulated atrium."""
