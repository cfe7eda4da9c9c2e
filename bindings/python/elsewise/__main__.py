from _elsewise_command import main

main()
