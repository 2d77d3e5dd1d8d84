"""What goes over the wire or into a manifest. These modules hold no logic."""
