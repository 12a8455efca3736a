from relica.cli import main

main()
