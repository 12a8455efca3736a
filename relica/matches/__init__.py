"""What hosted and lockstep rooms share: a simulation that is played live, and never stored."""
