"""From the chosen genome to the fitted tree."""
