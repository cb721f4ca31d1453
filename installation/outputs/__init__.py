"""What leaves the installation: pictures, films, downloads and OSC."""
