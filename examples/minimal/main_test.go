package main

func Example() {
	main()
	// Output: Done: Added the task "Reseal the deck" to Maple House.
}
