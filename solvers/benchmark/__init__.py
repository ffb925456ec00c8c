"""The solvers against their peers, on seeded problems."""
