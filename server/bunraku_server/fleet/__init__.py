"""Operations on the fleet. The command line is one thin caller of them."""
