"""What the lessons need beyond the toolkit: quizzes, listings, and getting the course to a student."""
