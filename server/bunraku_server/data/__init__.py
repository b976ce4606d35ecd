"""The data folder and its database: opening, backing up, restoring and migrating them."""
