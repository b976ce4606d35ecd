"""What a person can do. Each action first says what it will do, and then calls one operation."""
