"""Resource types and providers that modules bring in Ruby."""
