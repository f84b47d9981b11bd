"""What agents are told: house rules, directives, decisions and skills."""
