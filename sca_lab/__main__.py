from sca_lab.cli import main

if __name__ == "__main__":
    main(prog_name="sca-lab")
