package main

func Example() {
	main()
	// Output: true Added the task "Reseal the deck" to Maple House.
}
